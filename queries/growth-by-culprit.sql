-- What gained entries from the snapshot `before` to `after`, under the names that `diagnose` gives.
-- Each growth is in one row. Sizes include memory outside the heap.
-- @param min_objects=10 List a holder that gained so many entries.
-- @param min_bytes=65536 List a holder that gained fewer, but so many bytes.
-- @param limit=20 The number of rows.
with sides as (
  select -1 as sign, holder, field, entry_class, entries, owners, heap_bytes + coalesce(native_bytes, 0) as bytes, inside
  from before.structures
  union all
  select 1 as sign, holder, field, entry_class, entries, owners, heap_bytes + coalesce(native_bytes, 0) as bytes, inside
  from after.structures
),
grown as (
  select holder, field,
         max(case when sign = 1 then entry_class end) as class_name,
         max(case when sign = 1 then inside end) as inside,
         sum(sign * entries) as added_objects,
         sum(sign * bytes) as added_size,
         sum(case when sign = 1 then bytes else 0 end) as retained_size,
         -- Each owner has more than before, so it is not just that there are more owners.
         coalesce(max(case when sign = 1 then 1.0 * entries / owners end)
                  > 1.25 * max(case when sign = -1 then 1.0 * entries / owners end), false) as is_deeper
  from sides
  group by holder, field
  having sum(sign * entries) > 0 and sum(sign * bytes) > 0
),
-- Of a structure and one inside it, the inner is the cause if it got deeper and has most of the growth.
losers as (
  select case when wins then outer_holder else holder end as holder, case when wins then outer_field else field end as field
  from (
    select i.holder, i.field, o.holder as outer_holder, o.field as outer_field,
           i.is_deeper and 2 * i.added_size > o.added_size as wins
    from grown i join grown o on o.holder = i.inside and (o.holder <> i.holder or o.retained_size > i.retained_size)
  )
)
select holder, first_value(class_name order by added_size desc) as class_name,
       first_value(added_objects order by added_size desc) as added_objects,
       sum(added_size) as added_size, sum(retained_size) as retained_size
from grown g
where not exists (select 1 from losers l where l.holder = g.holder and l.field = g.field)
  and (g.added_objects >= $min_objects or g.added_size >= $min_bytes)
group by holder
order by 4 desc, holder
limit $limit;
