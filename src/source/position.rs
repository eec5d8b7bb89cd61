//! Lines and columns.

/// Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Position = Position { line: 1, column: 1 };

    /// The position just after `text`, when `text` starts here.
    pub fn after(self, text: &[u8]) -> Position {
        let Some(last) = memchr::memrchr2(b'\n', b'\r', text) else {
            return Position { column: self.column + characters(text), ..self };
        };
        let feeds = memchr::memchr_iter(b'\n', text).count();
        let lone_returns = memchr::memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n')).count();
        Position { line: self.line + (feeds + lone_returns) as u64, column: 1 + characters(&text[last + 1..]) }
    }
}

fn characters(text: &[u8]) -> u64 {
    bytecount::num_chars(text) as u64
}

pub fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

pub fn starts_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}
