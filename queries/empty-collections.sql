-- Live collections with no element, by class, with the bytes that they keep alive.
-- A set or wrapper is counted as the collection inside it.
-- @param limit=30 The number of rows.
select class_name, count(*) as collections, retained_set_size(address) as wasted_bytes, min(address) as example
from collections
where size = 0 and wraps is null and require(address, 'contents') and known_live(address)
group by class_name
order by wasted_bytes desc, class_name
limit $limit;
