//! The saved queries are embedded as a directory, and Cargo would not notice a new file in it.

fn main() {
    println!("cargo::rerun-if-changed=queries");
}
