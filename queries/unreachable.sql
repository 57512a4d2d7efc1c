-- The garbage in the snapshot, by class.
-- A dump taken after a full collection has little.
-- @param limit=30 The number of rows.
select class_name, count(*) as objects, sum(shallow_size) as shallow_size
from objects
where not reachable
group by class_name
order by shallow_size desc, class_name
limit $limit;
