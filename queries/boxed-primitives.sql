-- Live boxes such as `Integer`, with the bytes that plain primitives would save.
with by_value as (
  -- Unlike count(distinct …), a group can spill to disk.
  select class_name, count(*) as boxes, sum(shallow_size) as bytes
  from objects
  where class_name ~ '^java\.lang\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double)$'
    and require(address, 'contents') and known_live(address)
  group by class_name, to_string(address)
)
select class_name,
       sum(boxes) as boxes,
       count(*) as distinct_values,
       sum(bytes) as shallow_size,
       sum(bytes - boxes * case
         when class_name in ('java.lang.Long', 'java.lang.Double') then 8
         when class_name in ('java.lang.Integer', 'java.lang.Float') then 4
         when class_name in ('java.lang.Short', 'java.lang.Character') then 2
         else 1
       end) as wasted_bytes
from by_value
group by class_name
order by wasted_bytes desc, class_name;
