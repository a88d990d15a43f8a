//! The state of one compilation: dialects, sources, resources and settings.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::payload::{Owner, SharedBytes};
use crate::source::{Loaded, Places};
use crate::{
    AttrDef, Diagnostic, Dialect, FileRange, Name, Notation, OpKind, Result, Source, TypeDef, builtin, limits,
};

/// Everything that one compilation knows besides the IR itself.
pub struct Context {
    /// Whether ops, types and attributes of unknown dialects are accepted.
    #[doc(hidden)]
    pub allow_unregistered: bool,
    /// Whether functions may be handled on several threads. Output is the same either way.
    #[doc(hidden)]
    pub parallel: bool,
    /// The syntax that is read and written, if it is not the usual one.
    #[doc(hidden)]
    pub notation: Option<Box<dyn Notation>>,
    /// Whether the names of values are read into their locations, and written from there.
    #[doc(hidden)]
    pub keeps_names: bool,
    id: u32,
    dialects: Vec<&'static Dialect>,
    attached: Vec<Attached>,
    /// By [`shelf`]. Each is filled when first asked, so a dialect that no module uses costs nothing.
    ops: Box<[OnceLock<OpsByName>; SHELVES]>,
    sources: boxcar::Vec<Loaded>,
    pub(crate) places: boxcar::Vec<Places>,
    next_offset: Mutex<u32>,
    resources: Mutex<Vec<Resource>>,
    pub(crate) payloads: Owner,
    warnings: Mutex<Vec<Diagnostic>>,
}

/// An interface that a crate offers for a dialect of a crate below it.
pub type Attached = (&'static Dialect, &'static (dyn Any + Sync));

/// An entry of the `{-# ... #-}` section that ends a file.
#[derive(Clone)]
pub struct Resource {
    /// `None` for the blobs of `dense_resource`; otherwise the group under `external_resources`.
    pub group: Option<Name>,
    pub key: Name,
    pub value: ResourceValue,
}

#[derive(Clone)]
pub enum ResourceValue {
    Bool(bool),
    Text(Name),
    Blob { alignment: u32, data: SharedBytes },
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type OpsByName = HashMap<&'static [u8], OpKind>;

const SHELVES: usize = 128;

/// Which table has an op, by the first two bytes of its name or of its dialect's.
#[inline]
fn shelf(name: &[u8]) -> usize {
    let byte = |at: usize| usize::from(name.get(at).copied().unwrap_or(b'.'));
    (byte(0) * 27 + byte(1)) % SHELVES
}

impl Context {
    /// A context that knows `builtin` and the given dialects.
    #[doc(hidden)]
    pub fn new(dialects: impl IntoIterator<Item = &'static Dialect>) -> Context {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let dialects: Vec<_> = [&builtin::DIALECT].into_iter().chain(dialects).collect();
        Context {
            allow_unregistered: false,
            parallel: true,
            notation: None,
            keeps_names: false,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            dialects,
            attached: Vec::new(),
            ops: Box::new([const { OnceLock::new() }; SHELVES]),
            sources: boxcar::Vec::new(),
            places: boxcar::Vec::new(),
            next_offset: Mutex::default(),
            resources: Mutex::default(),
            payloads: Owner::default(),
            warnings: Mutex::default(),
        }
    }

    pub(crate) fn id(&self) -> u32 {
        self.id
    }

    #[doc(hidden)]
    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    #[doc(hidden)]
    pub fn attach(&mut self, interface: Attached) {
        self.attached.push(interface);
    }

    /// Each `T` that `dialect` offers, or that was attached to it.
    #[doc(hidden)]
    pub fn interfaces<T: Any>(&self, dialect: &Dialect) -> impl Iterator<Item = &'static T> {
        let attached = self.attached.iter().filter(move |(owner, _)| *owner == dialect);
        dialect.interface().into_iter().chain(attached.filter_map(|&(_, it)| (it as &dyn Any).downcast_ref()))
    }

    /// The registered dialect with this name.
    pub fn dialect(&self, name: &str) -> Option<&'static Dialect> {
        self.dialects.iter().copied().find(|dialect| dialect.name == name)
    }

    /// The registered op with this full name.
    #[inline]
    pub fn op(&self, name: impl AsRef<[u8]>) -> Option<OpKind> {
        let (name, shelf) = (name.as_ref(), shelf(name.as_ref()));
        self.ops[shelf].get_or_init(|| self.ops_on(shelf)).get(name).copied()
    }

    #[cold]
    fn ops_on(&self, wanted: usize) -> OpsByName {
        let dialects = || self.dialects.iter().filter(|dialect| shelf(dialect.name.as_bytes()) == wanted);
        let mut ops = HashMap::default();
        ops.reserve(dialects().flat_map(|dialect| dialect.ops).map(|group| group.len()).sum());
        ops.extend(dialects().flat_map(|dialect| dialect.all_ops()).map(|kind| (kind.name.as_bytes(), kind)));
        ops
    }

    pub(crate) fn type_def(&self, dialect: &str, mnemonic: &str) -> Option<&'static TypeDef> {
        self.dialect(dialect)?.types.iter().copied().find(|def| def.mnemonic == mnemonic)
    }

    pub(crate) fn attr_def(&self, dialect: &str, mnemonic: &str) -> Option<&'static AttrDef> {
        self.dialect(dialect)?.attrs.iter().copied().find(|def| def.mnemonic == mnemonic)
    }

    /// Gives `source` a range of locations, and returns the first.
    #[doc(hidden)]
    pub fn load(&self, source: &Arc<Source>) -> Result<u32> {
        // One more, for errors at the end of the text.
        let offsets = self.take_offsets(source, source.text().len() + 1)?;
        self.sources.push(Loaded { offsets: offsets.clone(), source: Arc::clone(source) });
        Ok(offsets.start)
    }

    /// Gives a location to each of the `ranges` that `source` lists, and returns the first. None is interned.
    #[doc(hidden)]
    pub fn load_places(&self, source: &Source, ranges: Vec<FileRange>) -> Result<u32> {
        let first = self.take_offsets(source, ranges.len())?.start;
        self.places.push(Places { first, ranges });
        Ok(first)
    }

    fn take_offsets(&self, source: &Source, count: usize) -> Result<Range<u32>> {
        let mut next = lock(&self.next_offset);
        let end = *next as usize + count;
        crate::ensure!(end <= limits::SOURCE_BYTES, "{}: the input is past the limit of 2 GiB", source.name());
        Ok(std::mem::replace(&mut *next, end as u32)..end as u32)
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Loaded> {
        self.sources.iter().map(|(_, loaded)| loaded)
    }

    #[doc(hidden)]
    pub fn resources(&self) -> MutexGuard<'_, Vec<Resource>> {
        lock(&self.resources)
    }

    /// The bytes that `dense_resource<key>` stands for, if the input gave them.
    #[doc(hidden)]
    pub fn resource_data(&self, key: Name) -> Option<SharedBytes> {
        self.resources().iter().find_map(|resource| match &resource.value {
            ResourceValue::Blob { data, .. } if resource.group.is_none() && resource.key == key => {
                Some(Arc::clone(data))
            }
            _ => None,
        })
    }

    /// Records a warning or remark. Errors are returned instead.
    #[doc(hidden)]
    pub fn report(&self, diagnostic: Diagnostic) {
        lock(&self.warnings).push(diagnostic);
    }

    /// What was reported so far, in source order whichever thread reported it.
    #[doc(hidden)]
    pub fn take_reports(&self) -> Vec<Diagnostic> {
        let mut reports = std::mem::take(&mut *lock(&self.warnings));
        reports.sort_by_cached_key(|report| {
            let position = report.loc.and_then(|loc| self.file_position(loc));
            (position.map(|at| (at.file, at.start)), report.message.clone())
        });
        reports
    }
}
