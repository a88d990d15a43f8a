//! The binary's allocator: mimalloc for small blocks, and the system's for large ones.
//!
//! mimalloc is faster on the arenas and side tables of small functions. But it copies a block to
//! grow it, which would double the memory that one huge function takes; the system remaps such a block in place.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use libmimalloc_sys::{mi_free, mi_malloc, mi_malloc_aligned};

/// mimalloc sets megabytes aside for each size above this.
const LARGE: usize = 64 << 10;

/// What `mi_malloc` promises for a block of any size.
const USUAL_ALIGNMENT: usize = 8;

pub struct BySize;

// SAFETY: a block's layout says which of the two allocators it is from, and it is only ever given back to that one.
unsafe impl GlobalAlloc for BySize {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match (layout.size(), layout.align()) {
            (LARGE.., _) => unsafe { System.alloc(layout) },
            (size, ..=USUAL_ALIGNMENT) => unsafe { mi_malloc(size).cast() },
            (size, alignment) => unsafe { mi_malloc_aligned(size, alignment).cast() },
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE {
            return unsafe { System.alloc_zeroed(layout) };
        }
        let block = unsafe { self.alloc(layout) };
        if !block.is_null() {
            unsafe { block.write_bytes(0, layout.size()) };
        }
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { if layout.size() < LARGE { mi_free(block.cast()) } else { System.dealloc(block, layout) } }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.size().min(size) >= LARGE {
            return unsafe { System.realloc(block, layout, size) };
        }
        // mimalloc would keep a block that shrinks by less than half, and most IR stays in shrunken arenas.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
