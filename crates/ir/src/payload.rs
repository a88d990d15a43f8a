//! The bytes of large constants and long strings, which are freed with the last context that holds them.
//!
//! A handle needs no context, so the interners keep a [`Payload`], which refers to the bytes weakly. The strong
//! reference goes to the context on whose behalf the thread works: see [`Context::own_constants`].

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use foldhash::HashMap;

use crate::Context;
use crate::context::lock;

/// The most bytes that are interned for the life of the process. A payload leaves about 200 behind in any case.
pub(crate) const MOST_INTERNED: usize = 1024;

/// A buffer, or a stretch of one that others share, such as a weight in a file of bytecode.
pub struct Blob {
    buffer: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Blob {
    pub(crate) fn within(buffer: &Arc<Vec<u8>>, range: Range<usize>) -> Blob {
        Blob { buffer: Arc::clone(buffer), range }
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Blob {
        Blob { range: 0..bytes.len(), buffer: Arc::new(bytes) }
    }
}

impl Deref for Blob {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.buffer[self.range.clone()]
    }
}

/// Not `Arc<[u8]>`, whose bytes stay allocated for as long as a weak reference does.
pub(crate) type SharedBytes = Arc<Blob>;

/// The bytes of a constant or a string, which stay alive while this value does.
#[derive(Clone)]
pub enum Bytes {
    Interned(&'static [u8]),
    Shared(SharedBytes),
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Interned(bytes) => bytes,
            Bytes::Shared(bytes) => bytes,
        }
    }
}

#[derive(Default)]
struct Slot {
    bytes: Mutex<Weak<Blob>>,
    /// Set if the bytes must last as long as the process.
    pinned: OnceLock<SharedBytes>,
}

/// A handle to more than [`MOST_INTERNED`] bytes. Equal bytes have the same handle, in all contexts that hold them.
#[derive(Clone, Copy)]
pub(crate) struct Payload(&'static Slot);

/// Every payload, by the hash of the bytes that it has or last had.
static PAYLOADS: LazyLock<Mutex<HashMap<u64, Vec<Payload>>>> = LazyLock::new(Mutex::default);

/// The payloads that one context keeps alive.
#[derive(Clone, Default)]
pub(crate) struct Owner(Arc<Mutex<HashMap<Payload, SharedBytes>>>);

thread_local! {
    static CURRENT_OWNER: RefCell<Option<Owner>> = const { RefCell::new(None) };
}

impl Payload {
    /// The handle for `bytes`, which the thread's owner holds from now on, or the process if the thread has none.
    /// `share` gives the same bytes, and is called only if no one holds them yet.
    pub(crate) fn new(bytes: &[u8], share: impl FnOnce() -> SharedBytes) -> Payload {
        let (payload, shared) = Payload::find_or_add(bytes, share);
        match Owner::current() {
            Some(owner) => _ = lock(&owner.0).insert(payload, shared),
            None => _ = payload.0.pinned.set(shared),
        }
        payload
    }

    fn find_or_add(bytes: &[u8], share: impl FnOnce() -> SharedBytes) -> (Payload, SharedBytes) {
        let hash = foldhash::quality::FixedState::default().hash_one(bytes);
        let mut payloads = lock(&PAYLOADS);
        let candidates = payloads.entry(hash).or_default();
        let mut freed = None;
        for &candidate in candidates.iter() {
            match candidate.upgrade() {
                Some(shared) if **shared == *bytes => return (candidate, shared),
                Some(_) => {}
                None => freed = Some(candidate),
            }
        }
        // Taking the freed handle again means that reading one model many times leaves nothing more behind.
        let payload = freed.unwrap_or_else(|| Payload(Box::leak(Box::default())));
        if freed.is_none() {
            candidates.push(payload);
        }
        let shared = share();
        *lock(&payload.0.bytes) = Arc::downgrade(&shared);
        (payload, shared)
    }

    fn upgrade(self) -> Option<SharedBytes> {
        lock(&self.0.bytes).upgrade()
    }

    /// The bytes. Panics if they were freed.
    pub(crate) fn read(self) -> SharedBytes {
        self.upgrade().expect("a large constant was used after its module was dropped")
    }

    /// The bytes, which are then never freed.
    pub(crate) fn pin(self) -> &'static [u8] {
        self.0.pinned.get_or_init(|| self.read())
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Payload) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Payload {}

impl Hash for Payload {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Owner {
    /// The owner of the payloads that this thread makes.
    pub(crate) fn current() -> Option<Owner> {
        CURRENT_OWNER.with_borrow(Clone::clone)
    }

    /// Runs `work` with `owner` as this thread's owner.
    pub(crate) fn enter<T>(owner: Option<Owner>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Owner>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT_OWNER.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT_OWNER.replace(owner));
        work()
    }
}

impl Context {
    /// Runs `work`, and holds the large constants that it makes, here or on the pool's threads, until this context is
    /// dropped. A large constant that is made outside any such call lasts as long as the process.
    #[doc(hidden)]
    pub fn own_constants<T>(&self, work: impl FnOnce() -> T) -> T {
        Owner::enter(Some(self.payloads.clone()), work)
    }
}
