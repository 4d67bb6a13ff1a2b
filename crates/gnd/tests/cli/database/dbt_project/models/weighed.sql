{{ config(materialized='ephemeral') }}
select * from {{ ref('parcels') }} where grams > 0
