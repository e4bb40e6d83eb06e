//! The cells of one row.

/// One row. Its buffers are reused, so they may be longer than its content.
#[derive(Clone, Default)]
pub(super) struct Row {
    pub bytes: Vec<u8>,
    pub ends: Vec<usize>,
    pub len: usize,
    /// The bytes between one cell's end and the next one's start.
    pub gap: usize,
    /// The line on which it starts.
    pub line: u64,
    /// Whether a quoted cell has a line break in it.
    pub spans_lines: bool,
}

impl Row {
    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.len)
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// A cell without its padding; empty past the end of the row.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        if column >= self.len {
            return &[];
        }
        let start = if column == 0 {
            0
        } else {
            self.ends[column - 1] + self.gap
        };
        // The parser leaves the quotes on a cell that has a space before them.
        match self.bytes[start..self.ends[column]].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            cell => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len).map(|column| self.cell(column))
    }

    /// The cells in `columns` as one text, built in `buffer` if there are several.
    #[inline(always)]
    pub fn joined<'a>(
        &'a self,
        columns: &std::ops::Range<usize>,
        buffer: &'a mut Vec<u8>,
    ) -> &'a [u8] {
        if columns.len() == 1 {
            return self.cell(columns.start);
        }
        buffer.clear();
        for column in columns.clone() {
            buffer.extend_from_slice(self.cell(column));
            buffer.push(b' ');
        }
        buffer.trim_ascii_end()
    }

    pub fn content(&self) -> &[u8] {
        &self.bytes[..self.ends[..self.len].last().copied().unwrap_or(0)]
    }

    /// A copy without the spare room.
    pub fn compact(&self) -> Self {
        Self {
            bytes: self.content().to_vec(),
            ends: self.ends[..self.len].to_vec(),
            ..*self
        }
    }

    /// Tidies a row that was split at each space: a run of spaces is one separator, and a console's
    /// `[   12.5]`, `(312)` or `12.5:` is a number.
    pub fn tidy_words(&mut self) {
        let (mut kept, mut previous) = (0, 0);
        for column in 0..self.len {
            let end = self.ends[column];
            let word = &mut self.bytes[previous..end];
            previous = end;
            let opens = usize::from(matches!(word, [b'[' | b'(', ..]));
            let closes = usize::from(matches!(word, [.., b']' | b')' | b':']));
            let inner = opens..word.len() - closes;
            match &word[inner.clone()] {
                [] if closes == 0 => {
                    word.fill(b' ');
                    continue;
                }
                text @ [b'0'..=b'9', ..]
                    if opens + closes > 0
                        && text.iter().all(|byte| b"0123456789.:".contains(byte)) =>
                {
                    word[..inner.start].fill(b' ');
                    word[inner.end..].fill(b' ');
                }
                _ => {}
            }
            self.ends[kept] = end;
            kept += 1;
        }
        self.len = kept;
    }
}
