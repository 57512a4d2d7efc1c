-- The memory outside the heap that direct and mapped buffers hold, by owner.
-- Slices, duplicates and views share their buffer's memory, and are counted with it.
-- @param limit=30 The number of rows.
with buffers as (
  select this, field(this, 'capacity', 'long') as capacity,
         coalesce(field(this, 'att', 'ref'), field(this, 'viewedBuffer', 'ref')) as viewed
  from instances('^java\.nio\.Direct[A-Za-z]+Buffer[A-Z]*$')
)
select coalesce(owner(this), '(none)') as owner, count(*) as buffers, sum(capacity) as native_bytes, min(this) as example
from buffers
where coalesce(class_name(viewed), '') not like 'java.nio.Direct%'
group by 1
order by native_bytes desc, owner
limit $limit;
