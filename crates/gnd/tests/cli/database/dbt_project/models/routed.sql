{{ config(materialized='ephemeral') }}
select * from {{ ref('weighed') }} where hub is not null -- ends in a comment
