-- The memory outside the heap that direct and mapped buffers hold, by the path that keeps them.
-- Slices, duplicates and views share their buffer's memory, and are counted with it.
-- @param limit=30 The number of rows.
with buffers as (
  select this, field(this, 'capacity', 'long') as capacity,
         coalesce(field(this, 'att', 'ref'), field(this, 'viewedBuffer', 'ref')) as viewed
  from instances('^java\.nio\.Direct[A-Za-z]+Buffer[A-Z]*$')
)
select count(*) as buffers, sum(capacity) as native_bytes, min(this) as example,
       coalesce(path_signature(this), '(unreachable)') as path
from buffers
where coalesce(class_name(viewed), '') not like 'java.nio.Direct%'
group by path
order by native_bytes desc, path
limit $limit;
