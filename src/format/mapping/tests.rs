//! What only R8 or a mistake can put in a mapping. Real ProGuard runs in the integration tests.

use super::fields::{self, Order};
use super::frames::restore_frame;
use super::*;
use crate::heap::{Field, Frame, Static, Value, ValueType};

const R8: &str = r#"# compiler: R8
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
app.Cart -> a.a:
# {"id":"sourceFile","fileName":"Cart.kt"}
    java.util.List items -> a
    app.Mode app.Base.mode -> b
      # {"id":"com.android.tools.r8.residualsignature","signature":"I"}
    1:3:void app.Price.round(int):40:42 -> a
    1:3:long total(app.Cart):17 -> a
    4:4:long total(app.Cart):18:18 -> a
    5:6:void clear():30:31 -> a
app.Price -> a.b:
# {"id":"sourceFile","fileName":"Prices.kt"}
"#;

fn class(fields: &[(&str, ValueType)], statics: &[&str]) -> Class {
    let field = |&(name, value_type): &(&str, _)| Field { name: name.into(), value_type, offset: 0 };
    let statics = statics.iter().map(|&name| Static { name: name.into(), value: Value::Object(None) }).collect();
    Class { name: "a.a".into(), fields: fields.iter().map(field).collect(), statics, ..Class::default() }
}

fn restored(text: &str, mut class: Class, order: Order) -> Result<String, String> {
    let mapping = Mapping::parse(text.as_bytes()).unwrap();
    let outcome = fields::restore(&mapping, &mapping.class("a.a").unwrap(), &mut class, order)?;
    let names = class.fields.iter().map(|field| &field.name).chain(class.statics.iter().map(|field| &field.name));
    Ok(names.map(String::as_str).chain(outcome.is_ambiguous.then_some("?")).collect::<Vec<_>>().join(" "))
}

#[test]
fn inlined_methods_get_frames_of_their_own() {
    let mapping = Mapping::parse(R8.as_bytes()).unwrap();
    let frames = |signature: Option<&str>, line| {
        let (class_name, method, file) = (Some("a.a".into()), Some("a".into()), Some("SourceFile".into()));
        let frame = Frame { class_name, method, signature: signature.map(str::to_owned), file, line };
        let text = |Frame { class_name, method, file, line, .. }| {
            format!("{}.{}({}:{line:?})", class_name.unwrap(), method.unwrap(), file.unwrap())
        };
        restore_frame(&mapping, mapping.class("a.a").as_ref(), &frame).into_iter().map(text).collect::<Vec<_>>()
    };
    assert_eq!(frames(None, Some(2)), ["app.Price.round(Prices.kt:Some(41))", "app.Cart.total(Cart.kt:Some(17))"]);
    assert_eq!(frames(None, Some(6)), ["app.Cart.clear(Cart.kt:Some(31))"]);
    assert_eq!(frames(Some("(La/a;)J"), None), ["app.Cart.total(Cart.kt:None)"]);
    assert_eq!(frames(None, None), ["app.Cart.a(Cart.kt:None)"]);
}

#[test]
fn arrays_lambdas_and_descriptors_follow_their_classes() {
    let mapping = Mapping::parse(format!("\u{feff}{}\r\n \r\n", R8.replace('\n', "\r\n")).as_bytes()).unwrap();
    assert_eq!(mapping.type_name("a.b[][]"), "app.Price[][]");
    assert_eq!(mapping.type_name("a.a$$Lambda$7/0x8"), "app.Cart$$Lambda$7/0x8");
    assert_eq!(mapping.descriptor("(I[La/a;La/c;)La/b;"), "(I[Lapp/Cart;La/c;)Lapp/Price;");
}

#[test]
fn fields_must_fit() {
    use ValueType::{Int, Long, Object};
    let of = |fields| restored(R8, class(fields, &[]), Order::Unknown);
    assert_eq!(of(&[("a", Object), ("b", Int), ("kept", Int)]).unwrap(), "items mode kept");
    assert!(of(&[("a", Int), ("b", Int)]).unwrap_err().contains("no field a that could be items"));
    assert!(of(&[("a", Object), ("b", Long)]).is_err() && of(&[("a", Object)]).is_err());
    let grown =
        restored("A -> a.a:\n int x -> a\nB -> b:\n int y -> b", class(&[("a", Int), ("b", Int)], &[]), Order::Same);
    assert!(grown.unwrap_err().contains("has a field b"));
}

#[test]
fn fields_of_one_name_are_told_apart_or_left() {
    let text = "A -> a.a:\n B first -> a\n int count -> a\n C second -> a";
    let all = [("a", ValueType::Object), ("a$2", ValueType::Int), ("a$3", ValueType::Object)];
    assert_eq!(restored(text, class(&all, &[]), Order::Same).unwrap(), "first count second");
    assert_eq!(restored(text, class(&all, &[]), Order::Unknown).unwrap(), "a count a$3 ?");
    assert_eq!(restored(text, class(&all[..2], &["a"]), Order::Same).unwrap(), "a count a ?");
    assert_eq!(restored(text, class(&all[1..2], &["a", "a$2"]), Order::StaticsReversed).unwrap(), "count second first");
}

#[test]
fn other_files_are_refused() {
    let complaint = |bytes: &[u8]| Mapping::parse(bytes).unwrap_err().to_string();
    assert!(complaint(b"A -> a:\n\n-keep class A").starts_with("line 3 "));
    assert!(complaint(b"A -> a:\nB -> a:").contains("two classes"));
    assert!(complaint(b"# nothing").contains("no class"));
    assert!(complaint(b"\x1f\x8b\x08\0").contains("compressed"));
}
