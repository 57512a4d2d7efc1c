//! The object reader, as the library offers it.

use crate::error::Result;
use crate::heap::Facet;
use crate::{Address, ReadLimits, Snapshot};

impl Snapshot {
    /// The object at `address` and what it refers to, as the JSON that the SQL function `read_object` gives.
    ///
    /// An object that the snapshot lacks reads as `{"$missing": "0x…"}`.
    ///
    /// ```no_run
    /// use oopsql::{Address, ReadLimits, Snapshot};
    ///
    /// let snapshot = Snapshot::open("app.hprof")?;
    /// let limits = ReadLimits { depth: 2, ..ReadLimits::default() };
    /// println!("{}", snapshot.read_object(Address::new(0x7ff0a8).unwrap(), limits)?);
    /// # Ok::<(), oopsql::SnapshotError>(())
    /// ```
    pub fn read_object(&self, address: Address, limits: ReadLimits) -> Result<String> {
        self.heap().require(Facet::FieldValues)?;
        Ok(self.heap().lookup()?.read_object(address, limits))
    }
}
