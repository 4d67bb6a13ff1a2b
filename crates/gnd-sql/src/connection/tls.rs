//! Whom to trust.

use std::path::Path;
use std::sync::Arc;

use gnd_facts::SourceError;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::bad_address;
use super::certificate::ServerCertificate;

#[allow(
    deprecated,
    reason = "it lacks post-quantum key exchange, but the other provider is a far larger C library to build"
)]
pub(super) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> SourceError {
    let message = format!("cannot read {}: {error}", path.display());
    bad_address(message, "name a file of PEM, without a passphrase")
}

/// Those of a file, or else those that the system trusts.
pub(super) fn certificates(file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>, SourceError> {
    let Some(path) = file.filter(|path| *path != Path::new("system")) else {
        return Ok(rustls_native_certs::load_native_certs().certs);
    };
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(none) if none.is_empty() => Err(unreadable(path, "it holds no certificate")),
        read => read.map_err(|error| unreadable(path, error)),
    }
}

/// As much as an `sslmode` asks for.
#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` takes any certificate, and so only keeps the traffic from being overheard.
    pub(super) trusted: Option<Vec<CertificateDer<'static>>>,
    pub(super) checks_the_name: bool,
}

impl Verifier {
    /// `own` is the client's certificate and key.
    pub(super) fn into_config(self, own: Option<(&Path, &Path)>) -> Result<ClientConfig, SourceError> {
        let failed =
            |error: Error| bad_address(format!("cannot set up TLS: {error}"), "check `sslcert` and `sslkey`");
        let builder = ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(failed)?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(self));
        let Some((certificate, key)) = own else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_file(key).map_err(|error| unreadable(key, error))?;
        let key = provider().key_provider.load_private_key(key).map_err(failed)?;
        // `with_client_auth_cert` would parse the certificate, and refuse one of X.509 version 1.
        let own = CertifiedKey::new(certificates(Some(certificate))?, key);
        Ok(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own))))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let name = self.checks_the_name.then_some(name);
        let certificate = ServerCertificate::new(own, name)?;
        // A server that signed its own certificate is trusted by naming that very one.
        if trusted.contains(own) {
            certificate.verify_expiry(now)?;
        } else {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            let algorithms = provider().signature_verification_algorithms.all;
            certificate.verify_chain(&roots, intermediates, now, algorithms)?;
        }
        name.map(|name| certificate.verify_name(name)).transpose()?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let own = ServerCertificate::new(own, None)?.copy;
        verify_tls12_signature(message, &own, signed, &provider().signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let own = ServerCertificate::new(own, None)?.copy;
        verify_tls13_signature(message, &own, signed, &provider().signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}
