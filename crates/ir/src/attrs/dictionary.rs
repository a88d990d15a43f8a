use crate::{Attr, AttrKind, Name};

/// Named attributes, sorted by name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Dictionary(Option<Attr>);

impl Dictionary {
    /// The dictionary with no entries.
    pub const EMPTY: Dictionary = Dictionary(None);

    #[doc(hidden)]
    pub fn from_attr(attr: Attr) -> Option<Dictionary> {
        let AttrKind::Dictionary(entries) = attr.kind() else { return None };
        Some(Dictionary(Some(attr).filter(|_| !entries.is_empty())))
    }

    #[doc(hidden)]
    pub fn to_attr(self) -> Attr {
        self.0.unwrap_or_else(|| Attr::new(AttrKind::Dictionary(&[])))
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }

    /// Every entry, sorted by name.
    #[inline]
    pub fn entries(self) -> &'static [(Name, Attr)] {
        match self.0.map(Attr::kind) {
            Some(AttrKind::Dictionary(entries)) => entries,
            _ => &[],
        }
    }

    /// The value for `name`.
    pub fn get(self, name: &str) -> Option<Attr> {
        let entries = self.entries();
        let index = entries.binary_search_by(|(key, _)| key.as_bytes().cmp(name.as_bytes())).ok()?;
        Some(entries[index].1)
    }

    /// This dictionary with `name` set to `value`, or removed for `None`.
    #[must_use]
    pub fn with(self, name: &str, value: Option<Attr>) -> Dictionary {
        let others = self.entries().iter().copied().filter(|&(key, _)| key != name);
        others.chain(value.map(|value| (Name::new(name), value))).collect()
    }
}

/// Of entries with the same name, the first is kept.
impl FromIterator<(Name, Attr)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (Name, Attr)>>(entries: I) -> Dictionary {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(name, _)| name);
        entries.dedup_by_key(|&mut (name, _)| name);
        Dictionary((!entries.is_empty()).then(|| Attr::new(AttrKind::Dictionary(&entries))))
    }
}
