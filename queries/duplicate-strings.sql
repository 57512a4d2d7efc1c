-- Texts that several strings have, and the bytes that one shared string would save.
-- Strings that share an array are charged for it once.
-- @param limit=30 The number of rows.
with repeated as (
  select value, count(*) as copies, min(address_of(address)) as example
  from strings
  where value is not null
  group by value
  having count(*) > 1
  order by (count(*) - 1) * min(shallow_size + array_size) desc, value
  limit $limit
),
arrays as (
  select s.value, r.copies, r.example, sum(s.shallow_size) as own, max(s.array_size) as shared
  from repeated r join strings s on s.value = r.value
  group by s.value, r.copies, r.example, field(s.address, 'value', 'ref')
)
select copies,
       sum(own + shared) - min(shared) - shallow_size(object_at(example)) as wasted_bytes,
       object_at(example) as example,
       value
from arrays
group by value, copies, arrays.example
order by wasted_bytes desc, value;
