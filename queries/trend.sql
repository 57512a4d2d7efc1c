-- The classes that grow most steadily over a series of snapshots, in the order they were taken.
-- `rises` counts the steps in which a class's bytes went up. Add --live to leave garbage out.
-- @param limit=20 The number of rows.
with series as (
  select snapshot, row_number() over (order by taken_at, snapshot) as step from snapshot_info
),
totals as (
  select snapshot, stable_name(name) as class_name, sum(total_shallow_size) as bytes
  from classes where instance_count > 0 group by 1, 2
),
points as (
  select n.class_name, s.step, coalesce(t.bytes, 0) as bytes
  from (select distinct class_name from totals) n
  cross join series s
  left join totals t on t.snapshot = s.snapshot and t.class_name = n.class_name
),
steps as (
  select *, bytes - lag(bytes) over (partition by class_name order by step) as change from points
)
select class_name, count(*) filter (where change > 0) as rises, count(change) as steps,
       sum(change) as added_size, last_value(bytes order by step) as shallow_size
from steps
group by class_name
having sum(change) > 0
order by rises desc, added_size desc, class_name
limit $limit;
