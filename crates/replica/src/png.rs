//! Pictures that a browser can decode, written by hand so that the binary carries no image library for them.

const SIDE: u16 = 256;

/// A striped PNG that differs with the seed. Seed 0 is taken: it is Gemini's preview of every image.
pub fn picture(seed: u8) -> Vec<u8> {
    // One bit a pixel, and before each row the filter 0.
    let rows = [&[0][..], &[seed; SIDE as usize / 8]].concat().repeat(SIDE.into());
    let size = SIDE * (SIDE / 8 + 1);
    let (a, b) = rows.iter().fold((1, 0), |(a, b), &byte| {
        let a = (a + u32::from(byte)) % 65_521;
        (a, (b + a) % 65_521)
    });
    let adler = (b << 16 | a).to_be_bytes();
    let stored = [&[0x78, 0x01, 0x01][..], &size.to_le_bytes(), &(!size).to_le_bytes(), &rows, &adler].concat();
    let side = u32::from(SIDE).to_be_bytes();
    let header = [&side[..], &side, &[1, 0, 0, 0, 0]].concat();
    [&b"\x89PNG\r\n\x1a\n"[..], &chunk(b"IHDR", &header), &chunk(b"IDAT", &stored), &chunk(b"IEND", &[])].concat()
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let crc = !kind.iter().chain(data).fold(u32::MAX, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320))
    });
    [&(data.len() as u32).to_be_bytes()[..], kind, data, &crc.to_be_bytes()].concat()
}
