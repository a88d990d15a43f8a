//! Making the links under upstream's tool names.

use std::path::Path;

use crate::tools::STAND_INS;

/// Text that the binary of every release holds, under whatever name it is installed.
const SIGNATURE: &str = "Make links under upstream's tool names";

/// Whether `link` is a link to a Terrace binary, or to where one named as `own` has been.
fn leads_to_terrace(link: &Path, own: &Path) -> bool {
    let Ok(target) = link.read_link() else { return false };
    match link.canonicalize() {
        Ok(file) if file == own => true,
        Ok(file) => {
            let is_signed = |binary: Vec<u8>| memchr::memmem::find(&binary, SIGNATURE.as_bytes()).is_some();
            file.is_file() && std::fs::read(file).is_ok_and(is_signed)
        }
        Err(_) => target.file_name() == own.file_name(),
    }
}

/// Makes a link to the binary `own` in `directory` for each tool, or none if one's name is taken.
pub fn make(directory: &Path, own: &Path) -> Result<(), String> {
    let links = STAND_INS.map(|(tool, _)| directory.join(tool));
    for link in &links {
        if link.symlink_metadata().is_ok() && !leads_to_terrace(link, own) {
            return Err(format!("'{}' exists and is not a link to Terrace; no links were made", link.display()));
        }
    }
    let make_all = || {
        std::fs::create_dir_all(directory)?;
        for link in &links {
            if link.is_symlink() {
                std::fs::remove_file(link)?;
            }
            std::os::unix::fs::symlink(own, link)?;
        }
        std::io::Result::Ok(())
    };
    make_all().map_err(|error| format!("cannot make links in '{}': {error}", directory.display()))
}
