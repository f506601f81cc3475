//! Stands in for `tonic-prost-build`, so that etcd-client builds without `protoc`.
//!
//! It offers only the three calls that etcd-client's build script makes, and only clients.

use std::{error::Error, fmt::Write};

use tonic_build::{CodeGenBuilder, manual};

pub struct Builder;

pub fn configure() -> Builder {
    Builder
}

impl Builder {
    pub fn build_server(self, wanted: bool) -> Self {
        assert!(!wanted, "only gRPC clients can be generated");
        self
    }

    pub fn compile_protos(self, files: &[&str], roots: &[&str]) -> Result<(), Box<dyn Error>> {
        prost_build::Config::new()
            .service_generator(Box::new(Clients))
            .compile_fds(protox::compile(files, roots)?)?;
        Ok(())
    }
}

struct Clients;

impl prost_build::ServiceGenerator for Clients {
    fn generate(&mut self, service: prost_build::Service, out: &mut String) {
        // The wire needs the proto's spelling (`KV`), and Rust code expects prost's (`Kv`).
        let mut client =
            manual::Service::builder().name(&service.proto_name).package(&service.package);
        for rpc in &service.methods {
            let mut method = manual::Method::builder()
                .name(&rpc.name)
                .route_name(&rpc.proto_name)
                .input_type(format!("super::{}", rpc.input_type))
                .output_type(format!("super::{}", rpc.output_type))
                .codec_path("tonic_prost::ProstCodec");
            if rpc.client_streaming {
                method = method.client_streaming();
            }
            if rpc.server_streaming {
                method = method.server_streaming();
            }
            client = client.method(method.build());
        }
        let code = CodeGenBuilder::new()
            .build_transport(false)
            .generate_client(&client.build(), "")
            .to_string()
            .replace("k_v_client", "kv_client")
            .replace("KVClient", "KvClient");
        writeln!(out, "{code}").expect("a String accepts any text");
    }
}
