//! Writes protobuf messages by field number.

#[derive(Clone, Default, PartialEq)]
pub(super) struct Message(pub Vec<u8>);

impl Message {
    /// Zero is left out, as protobuf has it.
    pub fn number(self, field: u64, value: u64) -> Self {
        if value == 0 { self } else { self.varint(field << 3).varint(value) }
    }

    pub fn bytes(self, field: u64, value: impl AsRef<[u8]>) -> Self {
        let mut message = self.varint(field << 3 | 2).varint(value.as_ref().len() as u64);
        message.0.extend(value.as_ref());
        message
    }

    fn varint(mut self, mut value: u64) -> Self {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }
}

impl AsRef<[u8]> for Message {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A message that has just this field.
pub(super) fn holding(field: u64, value: impl AsRef<[u8]>) -> Message {
    Message::default().bytes(field, value)
}
