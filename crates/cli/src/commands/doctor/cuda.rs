//! Finding the devices of CUDA's driver.
#![expect(unsafe_code, reason = "it loads the driver's library and calls it")]

use libloading::Library;
use terrace_ir::{Diagnostic, Result, ensure};

type Init = unsafe extern "C" fn(u32) -> i32;
type GetCount = unsafe extern "C" fn(*mut i32) -> i32;
type GetDevice = unsafe extern "C" fn(*mut i32, i32) -> i32;
type GetName = unsafe extern "C" fn(*mut u8, i32, i32) -> i32;

/// The devices, in the order in which `gpu.set_default_device` counts them.
pub fn find_devices() -> Result<String> {
    let name = std::env::var_os("TERRACE_CUDA").unwrap_or("libcuda.so.1".into());
    let refuse = |error: libloading::Error| {
        Diagnostic::unplaced(format!("{error}; install NVIDIA's driver, or name its libcuda in TERRACE_CUDA"))
    };
    // SAFETY: this is the library that a launch would load. The types are those of `cuda.h`, and the call for a name is
    // told the size of its buffer.
    unsafe {
        // The driver starts threads, and so must not be unloaded.
        let library = std::mem::ManuallyDrop::new(Library::new(&name).map_err(refuse)?);
        let status = library.get::<Init>(b"cuInit").map_err(refuse)?(0);
        ensure!(status == 0, "{} cannot start: cuInit failed with error {status}", name.display());
        let get_device = library.get::<GetDevice>(b"cuDeviceGet").map_err(refuse)?;
        let get_name = library.get::<GetName>(b"cuDeviceGetName").map_err(refuse)?;
        let (mut count, mut names) = (0, Vec::new());
        library.get::<GetCount>(b"cuDeviceGetCount").map_err(refuse)?(&mut count);
        for position in 0..count {
            let (mut device, mut bytes) = (0, [0; 256]);
            get_device(&mut device, position);
            get_name(bytes.as_mut_ptr(), bytes.len() as i32, device);
            names.push(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned());
        }
        ensure!(!names.is_empty(), "{} has no device", name.display());
        Ok(format!("{}, through {}", names.join("; "), name.display()))
    }
}
