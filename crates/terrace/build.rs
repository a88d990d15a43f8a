//! Links the binary at a fixed address.
//!
//! Otherwise the loader patches some 40,000 pointers in the tables of ops at each start.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target_is =
        |key: &str, value: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|own| own == value);
    if target_is("OS", "linux") && target_is("ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
