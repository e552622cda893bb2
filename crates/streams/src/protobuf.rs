//! Reads protobuf messages by field number. The sites publish no schema to generate a reader from.

/// Each field's number and bytes, up to the first that is malformed.
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        let key = varint(&mut message)?;
        let length = match key & 7 {
            0 => message.iter().position(|byte| *byte < 0x80)? + 1,
            1 => 8,
            2 => varint(&mut message)?.try_into().ok()?,
            5 => 4,
            _ => return None,
        };
        Some((key >> 3, message.split_off(..length)?))
    })
}

/// The bytes of the first field at this path.
pub fn field<'a>(message: &'a [u8], path: &[u64]) -> Option<&'a [u8]> {
    path.iter().try_fold(message, |outer, wanted| Some(fields(outer).find(|(number, _)| number == wanted)?.1))
}

/// Zero if it is absent, as protobuf has it.
pub fn number(message: &[u8], path: &[u64]) -> u64 {
    field(message, path).and_then(|mut bytes| varint(&mut bytes)).unwrap_or(0)
}

/// Empty if it is absent.
pub fn text(message: &[u8], path: &[u64]) -> String {
    String::from_utf8_lossy(field(message, path).unwrap_or_default()).into_owned()
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| *byte < 0x80)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
