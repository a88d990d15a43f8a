//! All of Terrace's commands, with the `dual` dialect.

fn main() -> std::process::ExitCode {
    dual::compiler().main()
}
