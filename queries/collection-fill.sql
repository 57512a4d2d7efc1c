-- How full the live collections with a capacity are, by class, in steps of a quarter.
-- @param limit=30 The number of rows.
select class_name,
       25 * least(4 * size / capacity, 4) as min_percent_full,
       count(*) as collections,
       sum(size) as elements,
       sum(greatest(capacity - size, 0)) as spare_slots
from collections
where capacity > 0 and size is not null and wraps is null and require(address, 'contents') and known_live(address)
group by 1, 2
order by spare_slots desc, class_name, min_percent_full
limit $limit;
