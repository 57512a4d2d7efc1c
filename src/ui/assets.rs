//! The page's files, as `npm run build` leaves them in `ui/dist`.

macro_rules! asset {
    ($path:literal, $file:literal, $media_type:literal) => {
        Asset { path: $path, media_type: $media_type, content: include_bytes!(concat!("../../ui/dist/", $file)) }
    };
}

pub(super) struct Asset {
    pub path: &'static str,
    pub media_type: &'static str,
    pub content: &'static [u8],
}

pub(super) static ASSETS: [Asset; 6] = [
    asset!("/", "index.html", "text/html; charset=utf-8"),
    asset!("/app.css", "app.css", "text/css; charset=utf-8"),
    asset!("/app.js", "app.js", "text/javascript; charset=utf-8"),
    asset!("/editor.js", "editor.js", "text/javascript; charset=utf-8"),
    asset!("/icon.svg", "icon.svg", "image/svg+xml"),
    asset!("/licenses.txt", "licenses.txt", "text/plain; charset=utf-8"),
];
