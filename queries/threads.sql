-- The threads, with the bytes that each keeps alive and the method that it is in.
-- @param limit=100 The number of rows.
select t.name, t.state, t.daemon, retained_size(t.address) as retained_size,
       f.class_name || '.' || f.method as running, t.address
from threads t left join stack_frames f on f.thread = t.address and f.depth = 0
order by retained_size desc, t.name, t.address
limit $limit;
