-- Objects with a `finalize` method, by class, and how many of them wait for it to run.
-- A long queue means that the finalizer thread is stuck, or too slow. OpenJ9 keeps this list outside the heap.
-- @param limit=30 The number of rows.
with finalizers as (
  select field(this, 'referent', 'ref') as object,
         class_name(field(this, 'queue', 'ref')) = 'java.lang.ref.ReferenceQueue$Null' as is_queued
  from instances('^java\.lang\.ref\.Finalizer$')
)
select class_name(object) as class_name,
       count(*) filter (where is_queued) as waiting,
       count(*) as registered,
       retained_set_size(object) as retained_size
from finalizers
where object is not null
group by 1
order by waiting desc, registered desc, class_name
limit $limit;
