-- Texts that several live strings have, and the bytes that one shared string would save.
-- Strings that share an array are charged for it once.
-- @param limit=30 The number of rows.
with arrays as (
  -- A hash stands for the text, which may be megabytes long.
  select content_hash(address) as content, count(*) as copies, sum(shallow_size) as own,
         min(address_of(address)) as example,
         -- In Java 6 and on Dalvik, a substring is a window on an array that other texts need too.
         max(case
           when field(address, 'count', 'long') is null then array_size
           when field(address, 'count', 'long') < size(field(address, 'value', 'ref')) then 0
           else array_size
         end) as shared
  from strings
  where require(address, 'contents') and known_live(address)
  group by content, address_of(field(address, 'value', 'ref'))
),
repeated as (
  select sum(copies) as copies, sum(own + shared) - min(shared + own / copies) as wasted_bytes, min(example) as example
  from arrays
  group by content
  -- A test of the hash in `where` would work it out twice.
  having sum(copies) > 1 and count(content) > 0
  order by wasted_bytes desc, example
  limit $limit
)
select copies, wasted_bytes, object_at(example) as example, to_string(object_at(example)) as value
from repeated
order by wasted_bytes desc, value;
