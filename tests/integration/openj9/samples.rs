//! A small dump in each of OpenJ9's formats, and a javacore.

use super::writer::{CHAR, LONG, PhdWriter};

const OBJECT: u64 = 0x1000;
const CLASS: u64 = 0x1100;
const LOADER: u64 = 0x1200;
pub const NODE: u64 = 0x1300;
const HOLDER: u64 = 0x1400;
const BOOT: u64 = 0x2000;
const APP: u64 = 0x2010;

pub fn write_classes(phd: &mut PhdWriter, held: u64) {
    phd.class(OBJECT, "java/lang/Object", 0, 4, &[BOOT]);
    phd.class(CLASS, "java/lang/Class", OBJECT, 60, &[BOOT]);
    phd.class(LOADER, "java/lang/ClassLoader", OBJECT, 16, &[BOOT]);
    phd.class(NODE, "app/Node", OBJECT, 20, &[APP]);
    phd.class(HOLDER, "app/Holder", NODE, 20, &[APP, held]);
    phd.class(0x1500, "[Lapp/Node;", OBJECT, 551_197_700, &[APP]);
    phd.class(0x1600, "[C", OBJECT, 551_197_700, &[BOOT]);
}

/// `Holder` has an array of two nodes; the first has a `char[]` and a `long[]`. Array headers take 16 bytes.
pub fn sample(version: u32, word: usize) -> Vec<u8> {
    let far = if word == 8 { 0x7000_0000_0000 } else { 0xf000_0000 };
    let mut phd = PhdWriter::new(version, word);
    phd.object(BOOT, LOADER, &[], false);
    phd.object(APP, LOADER, &[BOOT], false);
    phd.object_array(far, NODE, &[far + 56, far + 80], Some(10), 56);
    phd.object(far + 56, NODE, &[far + 104, far + 128], false);
    phd.object(far + 80, NODE, &[NODE], true);
    phd.primitive_array(far + 104, CHAR, 3, 24, false);
    phd.primitive_array(far + 128, LONG, 1000, 8016, true);
    phd.primitive_array(far + 8144, CHAR, 9, 40, true);
    phd.object_array(far + 8184, NODE, &[far + 8144], None, 24);
    write_classes(&mut phd, far);
    phd.finish()
}

pub const TEXT: &str = "// Version: JRE 17\n\
    0x00000000FFE00000 [24] OBJ app/Node\n\t0x00000000FFE00018 \n\
    0x00000000FFE00018 [40] OBJ [C\n\t\n\
    0x00000000FFE00040 [16] OBJ [Lapp/Node;\n\t0x00000000FFE00000 \n\
    0x00000000FFF00000 [72] CLS app/Node\n\t0x00000000FFE00040 \n\
    // Breakdown - Classes: 1, Objects: 1, ObjectArrays: 1, PrimitiveArrays: 1\n\
    // EOF:  Total 'Objects',Refs(null) : 4,5(2)\n";

pub fn javacore() -> String {
    let worker = r#"3XMTHREADINFO      "a "worker"" J9VMThread:0x01, omrthread_t:0x0A, java/lang/Thread:0x0000000000002010, state:R, prio=5"#;
    let lines = [
        r#"1TISIGINFO     Dump Event "systhrow" (00040000) Detail "java/lang/OutOfMemoryError" "Java heap space" received"#,
        "1XMCURTHDINFO  Current thread",
        worker,
        "4XESTACKTRACE                at app/Node.stale(Node.java:1)",
        "1XMTHDINFO     Thread Details",
        worker,
        "3XMJAVALTHREAD            (java/lang/Thread getId:0x14, isDaemon:true)",
        "4XESTACKTRACE                at app/Node.grow(Native Method)",
        "4XESTACKTRACE                at app/Holder.run(Holder.java:12(Compiled Code))",
        "3XMTHREADINFO      Anonymous native thread",
        r#"3XMTHREADINFO      "main" TID:0x02, j9thread_t:0x0B, state:CW, prio=5"#,
        r#"3XMTHREADINFO      "stripped" J9VMThread:0x03, omrthread_t:0x0C, state:P, prio=5"#,
        "4XESTACKTRACE                at app/Node.wait(Bytecode PC:31)",
    ];
    lines.join("\r\n")
}
