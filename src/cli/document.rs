//! A piece of the manual that is made from the code, for a terminal or as roff.

use std::fmt::Write;

use crate::report::Palette;
use crate::words::printable;

const WIDTH: usize = 100;

/// In text, backquotes mark what is typed.
pub enum Block {
    Title(String),
    Heading(String),
    Paragraph(String),
    /// A term and what is said of it.
    Item(String, String),
    /// The same, on one line, with the terms padded to one width.
    Row(String, String),
    Example(String),
}

fn wrapped(text: &str, indent: usize, mut line: String) -> String {
    let (mut all, mut width) = (String::new(), indent);
    for word in text.split_whitespace() {
        let length = word.chars().count();
        if width > indent && width + length > WIDTH {
            all += &format!("{}\n", line.trim_end());
            (line, width) = (" ".repeat(indent), indent);
        }
        line += &format!("{} ", printable(word));
        width += length + 1;
    }
    format!("{all}{}\n", line.trim_end())
}

pub fn terminal(blocks: &[Block], palette: Palette) -> String {
    let terms = blocks
        .iter()
        .filter_map(|block| if let Block::Row(term, _) = block { Some(term.chars().count()) } else { None });
    let column = terms.max().unwrap_or(0);
    let mut text = String::new();
    for block in blocks {
        let gap = if text.is_empty() { "" } else { "\n" };
        text += &match block {
            Block::Title(title) | Block::Heading(title) => format!("{gap}{}\n", palette.strong(&printable(title))),
            Block::Paragraph(words) => format!("{gap}{}", wrapped(words, 0, String::new())),
            Block::Item(term, words) => {
                format!("  {}\n{}", palette.good(&printable(term)), wrapped(words, 6, " ".repeat(6)))
            }
            Block::Row(term, words) => {
                wrapped(words, column + 4, format!("  {}  ", palette.good(&format!("{:column$}", printable(term)))))
            }
            Block::Example(lines) => lines.lines().fold(String::new(), |mut all, line| {
                let _ = writeln!(all, "    {line}");
                all
            }),
        };
    }
    text
}

#[cfg(test)]
pub fn roff(blocks: &[Block]) -> String {
    fn literal(text: &str) -> String {
        let escaped = text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq");
        if escaped.starts_with('.') { format!("\\&{escaped}") } else { escaped }
    }
    fn prose(text: &str) -> String {
        let piece = |(n, piece): (usize, &str)| {
            if n % 2 == 1 { format!("\\fB{}\\fR", literal(piece)) } else { literal(piece).replace("\\(aq", "'") }
        };
        text.split('`').enumerate().map(piece).collect::<String>().replace(". ", ".\n")
    }
    let block = |block: &Block| match block {
        Block::Title(title) => format!(".SH {}\n", literal(&title.to_uppercase())),
        Block::Heading(heading) => format!(".SS {}\n", literal(heading)),
        Block::Paragraph(words) => format!(".PP\n{}\n", prose(words)),
        Block::Item(term, words) | Block::Row(term, words) => {
            format!(".TP\n\\fB{}\\fR\n{}\n", literal(term), prose(words))
        }
        Block::Example(lines) => {
            format!(".IP\n.EX\n{}\n.EE\n", lines.lines().map(literal).collect::<Vec<_>>().join("\n"))
        }
    };
    blocks.iter().map(block).collect()
}
