select * from {{ ref('parcels') }} where id < 0
