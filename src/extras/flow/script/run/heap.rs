//! The limit on a script's memory. QuickJS's own raises an error that a script can catch, and that `parallel` would
//! turn into `null`.

use std::ptr;

use rquickjs::allocator::{Allocator, RustAllocator};

pub const LIMIT: usize = 64 << 20;
/// Past the limit a script is interrupted, and may allocate this much until then, so that it can say where it was.
const CEILING: usize = 2 * LIMIT;

pub struct Heap {
    used: usize,
    on_excess: Option<Box<dyn FnOnce()>>,
}

impl Heap {
    pub fn new(on_excess: impl FnOnce() + 'static) -> Self {
        Self { used: 0, on_excess: Some(Box::new(on_excess)) }
    }

    /// Accounts for replacing a block of `old` bytes with one of `new`, which `allocate` does.
    fn grant(&mut self, old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        let wanted = (self.used - old).saturating_add(new);
        if let Some(on_excess) = self.on_excess.take_if(|_| wanted > LIMIT) {
            on_excess();
        }
        let block = if wanted > CEILING { ptr::null_mut() } else { allocate() };
        if !block.is_null() {
            // SAFETY: `RustAllocator` has just made the block.
            self.used = self.used - old + unsafe { RustAllocator::usable_size(block) };
        }
        block
    }
}

// SAFETY: every block comes from `RustAllocator` and goes back to it, and a refusal is a null pointer.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.grant(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.grant(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller passes a live block of ours.
        unsafe {
            self.used -= RustAllocator::usable_size(block);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        // SAFETY: the caller passes a live block of ours.
        unsafe { self.grant(RustAllocator::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller passes a live block of ours.
        unsafe { RustAllocator::usable_size(block) }
    }
}
