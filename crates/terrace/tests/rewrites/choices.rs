//! The decisions that a generator makes, so that one generator serves both to enumerate and to sample.

pub struct Choices {
    /// Each decision so far: what was picked, and out of how many.
    made: Vec<(usize, usize)>,
    position: usize,
    random: Option<fastrand::Rng>,
}

impl Choices {
    /// Starts at the first of all sequences of decisions.
    pub fn exhaustive() -> Choices {
        Choices { made: Vec::new(), position: 0, random: None }
    }

    pub fn random(seed: u64) -> Choices {
        Choices { random: Some(fastrand::Rng::with_seed(seed)), ..Choices::exhaustive() }
    }

    pub fn below(&mut self, count: usize) -> usize {
        if let Some(random) = &mut self.random {
            return random.usize(..count);
        }
        if self.position == self.made.len() {
            self.made.push((0, count));
        }
        self.position += 1;
        self.made[self.position - 1].0
    }

    pub fn flip(&mut self) -> bool {
        self.below(2) == 1
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Moves to the next sequence of decisions. Returns whether there is one.
    pub fn advance(&mut self) -> bool {
        self.position = 0;
        while let Some((picked, count)) = self.made.pop() {
            if picked + 1 < count {
                self.made.push((picked + 1, count));
                return true;
            }
        }
        self.random.is_some()
    }
}
