-- Collections with no element, by class, with the bytes that they keep alive.
-- A set and the map inside it each have a row.
-- @param limit=30 The number of rows.
select class_name, count(*) as collections, sum(bytes) as wasted_bytes, min(address) as example
from (select class_name, address, coalesce(retained_size(address), shallow_size(address)) as bytes from collections where size = 0)
group by class_name
order by wasted_bytes desc, class_name
limit $limit;
