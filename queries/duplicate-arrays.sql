-- Live primitive arrays with equal content, and the bytes that one shared array would save.
-- @param min_length=64 The fewest elements.
-- @param limit=30 The number of rows.
select class_name, length, count(*) as copies,
       sum(shallow_size) - min(shallow_size) as wasted_bytes,
       min(address) as example
from (
  select *, content_hash(address) as content from objects
  where length >= $min_length and require(address, 'contents') and known_live(address)
)
group by class_name, length, content
having count(content) > 1
order by wasted_bytes desc, example
limit $limit;
