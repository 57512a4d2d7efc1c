-- The stack of each thread, from the thread that keeps the most alive.
-- @param limit=200 The number of threads.
-- @param depth=200 The number of frames of each.
with largest as (
  select address, name, state, retained_size(address) as retained_size
  from threads
  order by threw_oom desc, retained_size desc, name, address
  limit $limit
)
select t.address, t.name, t.state, t.retained_size, f.depth,
       f.class_name || '.' || f.method || coalesce('(' || f.file || coalesce(':' || f.line, '') || ')', '') as frame
from largest t left join stack_frames f on f.thread = t.address and f.depth < $depth
order by t.retained_size desc, t.name, t.address, f.depth;
