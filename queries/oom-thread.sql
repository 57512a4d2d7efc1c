-- The frames of the thread that ran out of memory, and what their local variables hold.
-- It has no rows unless an `OutOfMemoryError` caused the dump, and fails if the snapshot cannot tell.
with locals as (
  select thread, frame_depth, min(address) as address from gc_roots group by thread, frame_depth, address_of(address)
)
select t.name as thread, f.depth,
       f.class_name || '.' || f.method || coalesce('(' || f.file || coalesce(':' || f.line, '') || ')', '') as frame,
       class_name(r.address) as holds, retained_size(r.address) as retained_size, r.address
from threads t
join stack_frames f on f.thread = t.address
left join locals r on r.thread = t.address and r.frame_depth = f.depth
where require(t.address, 'threw_oom') and t.threw_oom
order by address_of(t.address), f.depth, retained_size desc, address_of(r.address);
