// The answers that only the service desk reads. This extends the namespace of api.d.ts.

declare namespace Api {}
