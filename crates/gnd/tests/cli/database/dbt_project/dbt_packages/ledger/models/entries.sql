select 1 as entry union all select 1
