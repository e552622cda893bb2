//! Cuts a Connect stream into messages. Each has a byte of flags and four of length before it.

use std::io::Read;

use flate2::read::GzDecoder;

const GZIPPED: u8 = 1;
const TRAILER: u8 = 2;
const MOST_BYTES: u32 = 64 << 20;

#[derive(Default)]
pub struct Envelopes {
    pending: Vec<u8>,
    /// A message could not be read, as when listening began inside one. Those after it would give a wrong picture.
    is_lost: bool,
}

impl Envelopes {
    /// The messages that this piece completes.
    pub fn feed(&mut self, piece: &[u8]) -> Vec<Vec<u8>> {
        self.pending.extend(piece.iter().filter(|_| !self.is_lost));
        let (mut rest, mut messages) = (&self.pending[..], Vec::new());
        while let Some((&[flags, length @ ..], after)) = rest.split_first_chunk::<5>() {
            let length = u32::from_be_bytes(length);
            self.is_lost |= flags > GZIPPED | TRAILER || length > MOST_BYTES;
            let Some((payload, after)) = after.split_at_checked(length as usize).filter(|_| !self.is_lost) else {
                break;
            };
            rest = after;
            match flags {
                0 => messages.push(payload.to_vec()),
                GZIPPED => match unzipped(payload) {
                    Some(message) => messages.push(message),
                    None => self.is_lost = true,
                },
                _ => {}
            }
        }
        self.pending.drain(..self.pending.len() - rest.len());
        messages
    }
}

fn unzipped(payload: &[u8]) -> Option<Vec<u8>> {
    let mut message = Vec::new();
    let length = GzDecoder::new(payload).take(MOST_BYTES.into()).read_to_end(&mut message).ok()?;
    (length < MOST_BYTES as usize).then_some(message)
}
