/// The lines of rows, as runs at an even distance. A list that a program wrote is one run.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    runs: Vec<Run>,
    len: usize,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    first: u32,
    step: u32,
    rows: u32,
}

impl Run {
    #[inline]
    fn line(self, row: u32) -> u32 {
        self.first.wrapping_add(self.step.wrapping_mul(row))
    }
}

impl Lines {
    #[inline]
    pub fn push(&mut self, line: u32) {
        match self.runs.last_mut() {
            Some(run) if run.rows == 1 => (run.step, run.rows) = (line.wrapping_sub(run.first), 2),
            Some(run) if run.line(run.rows) == line => run.rows += 1,
            _ => self.runs.push(Run { first: line, step: 0, rows: 1 }),
        }
        self.len += 1;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().flat_map(|&run| (0..run.rows).map(move |row| run.line(row)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_give_back_each_line() {
        let given = [1, 1, 1, 2, 6, 10, 14, 15, 3, u32::MAX, u32::MAX, u32::MAX, 7];
        let mut lines = Lines::default();
        given.into_iter().for_each(|line| lines.push(line));
        assert_eq!((lines.iter().collect::<Vec<_>>(), lines.len(), lines.runs.len()), (given.into(), 13, 5));
    }
}
