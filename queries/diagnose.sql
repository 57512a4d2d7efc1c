-- What leaks, and what may: leaks before suspects, then by size.
-- No row means that nothing was found. `oopsql diagnose` prints the same for people.
select verdict, kind, culprit, summary, heap_bytes, native_bytes, holders, evidence, address, paths, fix
from findings
order by verdict, heap_bytes + coalesce(native_bytes, 0) desc, culprit;
