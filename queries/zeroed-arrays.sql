-- Live arrays that hold nothing but zeros or nulls, by class and length.
-- @param min_length=64 The fewest elements.
-- @param limit=30 The number of rows.
select class_name, length, count(*) as arrays, sum(shallow_size) as wasted_bytes, min(address) as example
from objects
where length >= $min_length and require(address, 'contents') and known_live(address) and is_zeroed(address)
group by class_name, length
order by wasted_bytes desc, class_name, length
limit $limit;
