//! Finding the OpenCL devices on which a program can launch its kernels.

#![expect(unsafe_code, reason = "it loads the OpenCL library and calls it")]

use std::ffi::c_void;
use std::ptr::null_mut;

use libloading::Library;
use terrace_ir::{Diagnostic, Result, ensure};

type Handle = *mut c_void;
type GetPlatforms = unsafe extern "C" fn(u32, *mut Handle, *mut u32) -> i32;
type GetDevices = unsafe extern "C" fn(Handle, u64, u32, *mut Handle, *mut u32) -> i32;
type GetDeviceInfo = unsafe extern "C" fn(Handle, u32, usize, *mut u8, *mut usize) -> i32;

const ANY_TYPE: u64 = 0xFFFF_FFFF;
const DEVICE_NAME: u32 = 0x102B;
const DEVICE_IL_VERSION: u32 = 0x105B;
const MOST_HANDLES: u32 = 64;

/// What `query` lists, given room for [`MOST_HANDLES`] and a place for their count. One that fails lists nothing.
fn handles(query: impl FnOnce(*mut Handle, *mut u32) -> i32) -> Vec<Handle> {
    let (mut found, mut count) = (vec![null_mut(); MOST_HANDLES as usize], 0);
    let status = query(found.as_mut_ptr(), &mut count);
    found.truncate(if status == 0 { count as usize } else { 0 });
    found
}

/// The devices that take SPIR-V, in the order in which `gpu.set_default_device` counts them.
pub fn find_devices() -> Result<String> {
    let name = std::env::var_os("TERRACE_OPENCL").unwrap_or("libOpenCL.so.1".into());
    let refuse = |error: libloading::Error| {
        Diagnostic::unplaced(format!("{error}; install a runtime, or name its libOpenCL in TERRACE_OPENCL"))
    };
    // SAFETY: this is the library that a launch would load. The types are those of OpenCL's functions, and each call
    // is told the size of its buffer.
    unsafe {
        // Drivers start threads, and so must not be unloaded.
        let library = std::mem::ManuallyDrop::new(Library::new(&name).map_err(refuse)?);
        let get_platforms = library.get::<GetPlatforms>(b"clGetPlatformIDs").map_err(refuse)?;
        let get_devices = library.get::<GetDevices>(b"clGetDeviceIDs").map_err(refuse)?;
        let get_info = library.get::<GetDeviceInfo>(b"clGetDeviceInfo").map_err(refuse)?;
        let text = |device, key| {
            let mut bytes = [0; 4096];
            get_info(device, key, bytes.len(), bytes.as_mut_ptr(), null_mut());
            String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
        };
        let platforms = handles(|list, count| get_platforms(MOST_HANDLES, list, count));
        let devices_of = |platform| handles(|list, count| get_devices(platform, ANY_TYPE, MOST_HANDLES, list, count));
        let devices = platforms.into_iter().flat_map(devices_of);
        let names: Vec<String> = devices
            .filter(|&device| !text(device, DEVICE_IL_VERSION).is_empty())
            .map(|it| text(it, DEVICE_NAME))
            .collect();
        ensure!(!names.is_empty(), "{} has no device that takes SPIR-V", name.display());
        Ok(format!("{}, through {}", names.join("; "), name.display()))
    }
}
