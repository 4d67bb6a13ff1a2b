//! A server's certificate as libpq reads it.
//!
//! libpq takes X.509 version 1, a host's name in the Common Name, and a certificate that calls itself an authority.
//! The recipes of PostgreSQL's manual give all three, and webpki takes none. So webpki judges a copy that says the same
//! in its terms, and checks the issuer's signature against the original.

use std::net::IpAddr;

use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, ServerName, SignatureVerificationAlgorithm,
    UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error, RootCertStore};
use x509_cert::der::asn1::{Ia5String, OctetString};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{self, Decode, Encode};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::{Certificate, TbsCertificate, Version};

pub(super) struct ServerCertificate {
    pub(super) copy: CertificateDer<'static>,
    /// The part of the original that its issuer signed, and the same part of the copy.
    signed: Vec<u8>,
    signed_in_copy: Vec<u8>,
    expiry: UnixTime,
}

impl ServerCertificate {
    /// `host` is the name that it must have, if any.
    pub(super) fn new(original: &CertificateDer<'_>, host: Option<&ServerName<'_>>) -> Result<Self, Error> {
        Self::restate(original, host).map_err(|_| CertificateError::BadEncoding.into())
    }

    fn restate(original: &CertificateDer<'_>, host: Option<&ServerName<'_>>) -> der::Result<Self> {
        let mut certificate = Certificate::from_der(original)?;
        let fields = &mut certificate.tbs_certificate;
        let signed = fields.to_der()?;
        let mut extensions = fields.extensions.clone().unwrap_or_default();
        extensions.retain(|extension| extension.extn_id != BasicConstraints::OID);
        if let Some(host) = host {
            let names = names(fields, host)?;
            extensions.retain(|extension| extension.extn_id != SubjectAltName::OID);
            if !names.is_empty() {
                let extn_value = OctetString::new(SubjectAltName(names).to_der()?)?;
                extensions.push(Extension { extn_id: SubjectAltName::OID, critical: false, extn_value });
            }
        }
        fields.version = Version::V3;
        fields.extensions = Some(extensions).filter(|extensions| !extensions.is_empty());
        let signed_in_copy = fields.to_der()?;
        let expiry = UnixTime::since_unix_epoch(fields.validity.not_after.to_unix_duration());
        Ok(Self { copy: certificate.to_der()?.into(), signed, signed_in_copy, expiry })
    }

    pub(super) fn verify_expiry(&self, now: UnixTime) -> Result<(), Error> {
        let expired = CertificateError::ExpiredContext { time: now, not_after: self.expiry };
        if now > self.expiry { Err(expired.into()) } else { Ok(()) }
    }

    pub(super) fn verify_chain(
        &self,
        roots: &RootCertStore,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> Result<(), Error> {
        let on_original =
            |&algorithm| OnOriginal { algorithm, signed: &self.signed, signed_in_copy: &self.signed_in_copy };
        let algorithms: Vec<_> = algorithms.iter().map(on_original).collect();
        let algorithms: Vec<_> =
            algorithms.iter().map(|it| it as &dyn SignatureVerificationAlgorithm).collect();
        let copy = ParsedCertificate::try_from(&self.copy)?;
        verify_server_cert_signed_by_trust_anchor(&copy, roots, intermediates, now, &algorithms)
    }

    pub(super) fn verify_name(&self, host: &ServerName<'_>) -> Result<(), Error> {
        verify_server_name(&ParsedCertificate::try_from(&self.copy)?, host)
    }
}

/// The alternative names, and the Common Name if none of those is of the host's kind. An IP address may be spelt as a name.
fn names(fields: &TbsCertificate, host: &ServerName<'_>) -> der::Result<Vec<GeneralName>> {
    let mut names = fields.get::<SubjectAltName>()?.map(|(_, names)| names.0).unwrap_or_default();
    let is_an_address = matches!(host, ServerName::IpAddress(_));
    let has_its_kind = names.iter().any(|name| match name {
        GeneralName::DnsName(_) => !is_an_address,
        GeneralName::IpAddress(_) => is_an_address,
        _ => false,
    });
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let common = attributes.find(|attribute| attribute.oid == COMMON_NAME).filter(|_| !has_its_kind);
    names.extend(common.and_then(|it| Ia5String::new(it.value.value()).ok()).map(GeneralName::DnsName));
    for name in &mut names {
        if let GeneralName::DnsName(text) = name
            && let Ok(address) = text.as_str().parse::<IpAddr>()
        {
            *name = address.into();
        }
    }
    Ok(names)
}

/// Checks a signature of the copy against the original, and any other as it is.
#[derive(Debug)]
struct OnOriginal<'a> {
    algorithm: &'a dyn SignatureVerificationAlgorithm,
    signed: &'a [u8],
    signed_in_copy: &'a [u8],
}

impl SignatureVerificationAlgorithm for OnOriginal<'_> {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let message = if message == self.signed_in_copy { self.signed } else { message };
        self.algorithm.verify_signature(key, message, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
