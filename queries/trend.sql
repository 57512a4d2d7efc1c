-- The classes whose live instances grow most steadily over a series of snapshots, in the order they were taken.
-- `rises` counts the steps in which a class's bytes went up.
-- @param limit=20 The number of rows.
with series as (
  -- Numbers in names are padded to one length, so that core.9999 comes before core.10000.
  select snapshot, row_number() over (
    order by taken_at, regexp_replace(regexp_replace(snapshot, '(\d+)', repeat('0', 20) || '\1', 'g'), '0*(\d{20})', '\1', 'g'), snapshot
  ) as step
  from snapshot_info
),
totals as (
  select snapshot, stable_name(class_name) as class_name, sum(bytes) as bytes
  from (select snapshot, class_name, sum(shallow_size) as bytes from objects where reachable group by 1, 2)
  group by 1, 2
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
