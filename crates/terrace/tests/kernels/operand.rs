//! Memrefs with random layouts.

use fastrand::Rng;

pub struct Operand {
    pub sizes: Vec<i64>,
    strides: Vec<i64>,
    offset: i64,
    is_plain: bool,
    /// Which of the sizes, and whether the layout, the type leaves out.
    hidden_sizes: Vec<bool>,
    hides_layout: bool,
    pub element: &'static str,
    /// The elements from the start of its memory to the end of it.
    pub room: i64,
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Operand {
    /// Row-major, or else with gaps, reordered dimensions, or dimensions that run backwards or stand still.
    /// Its type leaves out the sizes that are among `dynamic`.
    pub fn new(rng: &mut Rng, sizes: Vec<i64>, element: &'static str, dynamic: &[i64], may_repeat: bool) -> Operand {
        let (is_plain, mut order) = (rng.bool(), (0..sizes.len()).rev().collect::<Vec<_>>());
        let mut is_odd = |chance: u8| !is_plain && rng.u8(..chance) == 0;
        let (mut strides, mut offset, mut room) =
            (vec![0; sizes.len()], 3 * i64::from(is_odd(2)), 1 + i64::from(is_odd(6)));
        if is_odd(4) {
            order.reverse();
        }
        for dimension in order {
            strides[dimension] = room;
            if is_odd(10) {
                (strides[dimension], offset) = (-room, offset + room * (sizes[dimension] - 1).max(0));
            } else if may_repeat && is_odd(10) {
                strides[dimension] = 0;
            }
            room = room * sizes[dimension].max(1) + 5 * i64::from(is_odd(2));
        }
        let hidden_sizes = sizes.iter().map(|size| dynamic.contains(size)).collect();
        let is_empty = sizes.contains(&0);
        let (is_plain, hides_layout) = (is_plain && !is_empty, rng.bool() || strides.contains(&0));
        Operand { sizes, strides, offset, is_plain, hidden_sizes, hides_layout, element, room: room + 3 }
    }

    fn shape(&self, hides: bool) -> String {
        let size =
            |(size, &is_hidden): (&i64, &bool)| if hides && is_hidden { "?x".into() } else { format!("{size}x") };
        self.sizes.iter().zip(&self.hidden_sizes).map(size).collect::<String>() + self.element
    }

    fn layout(&self, hides: bool) -> String {
        let number = |number: &i64| if hides { "?".into() } else { number.to_string() };
        format!("strided<[{}], offset: {}>", list(self.strides.iter().map(number)), number(&self.offset))
    }

    pub fn memref_type(&self) -> String {
        let layout = if self.is_plain { String::new() } else { format!(", {}", self.layout(self.hides_layout)) };
        format!("memref<{}{layout}>", self.shape(true))
    }

    /// For a tensor or a new memref.
    pub fn plain_type(&self, kind: &str) -> String {
        format!("{kind}<{}>", self.shape(true))
    }

    /// Those that an allocation must be given.
    pub fn dynamic_sizes(&self) -> impl Iterator<Item = i64> {
        self.sizes.iter().zip(&self.hidden_sizes).filter(|(_, is_hidden)| **is_hidden).map(|(&size, _)| size)
    }

    /// Defines `%name` as this operand, at `%{name}_start` bytes into `%memory`.
    pub fn view(&self, name: &str, memory_type: &str) -> String {
        let (line, exact) = (
            format!("memref<{}x{}>", self.room, self.element),
            format!("memref<{}, {}>", self.shape(false), self.layout(self.hides_layout && !self.is_plain)),
        );
        let (offset, sizes, strides, ty) = (self.offset, list(&self.sizes), list(&self.strides), self.memref_type());
        format!(
            "  %{name}_line = memref.view %memory[%{name}_start][] : {memory_type} to {line}
  %{name}_exact = memref.reinterpret_cast %{name}_line to offset: [{offset}], sizes: [{sizes}], strides: [{strides}]
    : {line} to {exact}
  %{name} = memref.cast %{name}_exact : {exact} to {ty}\n"
        )
    }
}
