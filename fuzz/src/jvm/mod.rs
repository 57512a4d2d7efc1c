//! Cores of a made-up JVM with nine classes and two threads, which are small enough to fuzz quickly.

mod collectors;
mod image;
mod program;

pub use collectors::Collector;
use image::Image;

pub fn core(collector: Collector) -> Vec<u8> {
    let mut image = Image::new();
    image.flag("UseCompressedOops", 0);
    image.flag("UseCompactObjectHeaders", 0);
    image.flag("ObjectAlignmentInBytes", 8);
    image.constant("markWord::hash_mask_in_place", 0x7fff_ffff << 8);
    image.variable("CompressedKlassPointers::_base", image::BASE);
    image.variable("CompressedKlassPointers::_shift", 0);
    image.variable("Abstract_VM_Version::_vm_major_version", 25);
    let heap = program::write(&mut image, collector);
    collector.write(image, heap)
}
