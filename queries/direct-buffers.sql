-- The memory outside the heap that live direct and mapped buffers hold, by the path that keeps them.
-- Memory that several buffers show counts once. Freed buffers and the JDK's own `modules` file are left out.
-- @param limit=30 The number of rows.
with buffers as (
  select this,
         coalesce(field(this, 'att', 'ref'), field(this, 'viewedBuffer', 'ref')) as viewed,
         coalesce(field(this, 'address', 'long'), field(this, 'effectiveDirectAddress', 'long')) as start,
         field(this, 'capacity', 'long') * case
           when class_name ~ 'Long|Double' then 8
           when class_name ~ 'Int|Float' then 4
           when class_name ~ 'Short|Char' then 2
           else 1
         end as bytes,
         field(this, 'cleaner', 'ref') as cleaner,
         field(field(this, 'segment', 'ref'), 'scope', 'ref') as scope
  from instances('^java\.nio\.(ReadOnly|ReadWrite)?Direct[A-Za-z]+Buffer[A-Z]*$')
  where require(this, 'primitives') and reachable(this)
    -- Android allocates direct buffers in the heap.
    and coalesce(field(this, 'hb', 'ref'), field(field(this, 'block', 'ref'), 'array', 'ref')) is null
),
allocated as (
  select this, start, bytes from buffers
  -- A buffer keeps the one that it was made from alive, and is freed with it.
  where coalesce(class_name(viewed), '') not like 'java.nio.Direct%'
    -- A cleaner that has run points to itself.
    and (address_of(field(cleaner, 'next', 'ref')) = address_of(cleaner)) is not true
    and (field(scope, 'state', 'long') < 0 or field(scope, 'closed', 'boolean')) is not true
),
modules as (
  select field(field(this, 'memoryMap', 'ref'), 'address', 'long') as start from instances('^jdk\.internal\.jimage\.')
),
ranges as (
  select this, start, start + bytes as stop,
         max(start + bytes) over (
           order by start, bytes desc, address_of(this) rows between unbounded preceding and 1 preceding
         ) as covered
  from allocated a
  where not exists (select 1 from modules m where m.start = a.start)
)
select count(*) as buffers, sum(stop - greatest(start, coalesce(covered, start))) as native_bytes, min(this) as example,
       path_signature(this) as path,
       field(this, 'fd', 'ref') is not null or field(this, 'mapMode', 'ref') is not null as is_mapped
from ranges
where stop > greatest(start, coalesce(covered, start))
group by path, is_mapped
order by native_bytes desc, path
limit $limit;
